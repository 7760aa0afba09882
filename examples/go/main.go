// A consumer to copy. It handles each message at least once, in the order of its partition.
//
// When anything but the handler fails, the program exits, and Kubernetes restarts it.
package main

import (
	"cmp"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/amqp"
	"github.com/rabbitmq/rabbitmq-stream-go-client/pkg/stream"
)

// Weir sets the variables that begin with SUPER_STREAM. The others are yours to set.
var (
	superStream  = os.Getenv("SUPER_STREAM")
	consumerName = os.Getenv("SUPER_STREAM_CONSUMER_NAME")
	ownPartition = os.Getenv("SUPER_STREAM_PARTITION") // empty under Balanced
)

// The client can wait for ever for a broker that is restarting.
const subscribeTimeout = 30 * time.Second

func main() {
	deadline := time.AfterFunc(subscribeTimeout, func() { log.Fatal("the broker does not answer") })
	broker := connect()
	streams := []string{ownPartition}
	if ownPartition == "" {
		var err error
		streams, err = broker.QueryPartitions(superStream)
		check(err)
	}
	partitions := map[string]*partition{}
	for _, name := range streams {
		partitions[name] = &partition{broker: broker, stream: name}
		go partitions[name].keepStoring()
	}

	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go read(broker, partitions, deadline)
	<-terminated
	for _, partition := range partitions {
		partition.stop()
	}
}

func connect() *stream.Environment {
	host := os.Getenv("RABBITMQ_HOST")
	port, err := strconv.Atoi(cmp.Or(os.Getenv("RABBITMQ_STREAM_PORT"), "5552"))
	check(err)
	broker, err := stream.NewEnvironment(stream.NewEnvironmentOptions().
		SetHost(host).
		SetPort(port).
		SetUser(os.Getenv("RABBITMQ_USERNAME")).
		SetPassword(os.Getenv("RABBITMQ_PASSWORD")).
		SetVHost(os.Getenv("SUPER_STREAM_VHOST")).
		// The names that the broker's nodes advertise may not resolve here.
		SetAddressResolver(stream.AddressResolver{Host: host, Port: port}))
	check(err)
	return broker
}

// read subscribes, and exits when a subscription ends.
func read(broker *stream.Environment, partitions map[string]*partition, deadline *time.Timer) {
	onMessage := func(context stream.ConsumerContext, message *amqp.Message) {
		offset := context.Consumer.GetOffset()
		partitions[context.Consumer.GetStreamName()].take(offset, message.GetData())
	}
	if ownPartition != "" {
		from := partitions[ownPartition].setActive(true)
		options := stream.NewConsumerOptions().SetConsumerName(consumerName).SetOffset(from)
		consumer, err := broker.NewConsumer(ownPartition, onMessage, options)
		check(err)
		deadline.Stop()
		log.Fatalf("the subscription has ended: %s", (<-consumer.NotifyClose()).Reason)
	}

	onUpdate := func(name string, isActive bool) stream.OffsetSpecification {
		return partitions[name].setActive(isActive)
	}
	options := stream.NewSuperStreamConsumerOptions().
		SetConsumerName(consumerName).
		SetSingleActiveConsumer(stream.NewSingleActiveConsumer(onUpdate))
	consumer, err := broker.NewSuperStreamConsumer(superStream, onMessage, options)
	check(err)
	closed := consumer.NotifyPartitionClose(len(partitions))
	// The client does not report a subscription that ended while it made the others. Only this call tells.
	for name := range partitions {
		err := consumer.ConnectPartition(name, stream.OffsetSpecification{}.Next())
		if err == nil || !strings.Contains(err.Error(), "already connected") {
			log.Fatalf("the subscription to %s has ended", name)
		}
	}
	deadline.Stop()
	log.Fatalf("the subscription to %s has ended", (<-closed).Partition)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
