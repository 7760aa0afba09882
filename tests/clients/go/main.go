// Command client drives Go's RabbitMQ clients: client MODE HOST PORT VHOST STREAM [URL].
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"

	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/amqp"
	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/message"
	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/stream"
)

const perCodec = 20

func main() {
	mode, host, port, vhost, name := os.Args[1], os.Args[2], os.Args[3], os.Args[4], os.Args[5]
	switch mode {
	case "publish":
		publish(connect(host, port, vhost), name)
	case "forward":
		forward(connect(host, port, vhost), name, os.Args[6])
	case "amqp091":
		publishAmqp091(host+":"+port, vhost, name)
	case "amqp10":
		publishAmqp10(host+":"+port, vhost, name)
	default:
		log.Fatalf("there is no mode %s", mode)
	}
}

func connect(host, port, vhost string) *stream.Environment {
	options := stream.NewEnvironmentOptions().SetHost(host).SetPort(must(strconv.Atoi(port))).SetVHost(vhost)
	// The default of 8 KiB is smaller than a packet on loopback, where each read then waits 200 ms.
	return must(stream.NewEnvironment(options.SetReadBuffer(1 << 20)))
}

// publish sends plain messages, and then sub-entry batches with each codec.
func publish(broker *stream.Environment, name string) {
	codec := stream.Compression{}
	batched := func(codec stream.Compression) *stream.ProducerOptions {
		return stream.NewProducerOptions().SetSubEntrySize(10).SetCompression(codec)
	}
	names := []string{"plain", "none", "gzip", "snappy", "lz4", "zstd"}
	for index, options := range []*stream.ProducerOptions{
		stream.NewProducerOptions(),
		batched(codec.None()), batched(codec.Gzip()), batched(codec.Snappy()), batched(codec.Lz4()), batched(codec.Zstd()),
	} {
		producer := must(broker.NewProducer(name, options))
		confirmations := producer.NotifyPublishConfirmation()
		var batch []message.StreamMessage
		for number := range perCodec {
			body := fmt.Sprintf("%s-%d", names[index], number)
			next := amqp.NewMessage([]byte(body))
			next.Properties = &amqp.MessageProperties{MessageID: body, ContentType: "text/plain"}
			next.ApplicationProperties = map[string]any{"customer-id": "é 7", "count": int64(7)}
			next.Annotations = amqp.Annotations{"x-note": "noted"}
			batch = append(batch, next)
		}
		check(producer.BatchSend(batch))
		for confirmed := 0; confirmed < perCodec; {
			for _, status := range <-confirmations {
				check(status.GetError())
				confirmed++
			}
		}
	}
}

// forward posts each message from the client's own handler, and stores offsets as the client does by default.
func forward(broker *stream.Environment, name, url string) {
	post := func(_ stream.ConsumerContext, next *amqp.Message) {
		answer := must(http.Post(url, "application/octet-stream", bytes.NewReader(next.GetData())))
		must(io.Copy(io.Discard, answer.Body))
		check(answer.Body.Close())
	}
	options := stream.NewConsumerOptions().SetConsumerName(strconv.Itoa(os.Getpid())).
		SetOffset(stream.OffsetSpecification{}.First()).SetAutoCommit(stream.NewAutoCommitStrategy())
	log.Fatal((<-must(broker.NewConsumer(name, post, options)).NotifyClose()).Reason)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
