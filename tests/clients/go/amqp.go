package main

import (
	"context"
	"fmt"
	"log"
	"time"

	amqp10 "github.com/Azure/go-amqp"
	amqp091 "github.com/rabbitmq/amqp091-go"
)

func publishAmqp091(address, vhost, stream string) {
	connection := must(amqp091.DialConfig("amqp://guest:guest@"+address, amqp091.Config{Vhost: vhost}))
	channel := must(connection.Channel())
	check(channel.Confirm(false))
	for number := range perCodec {
		body := fmt.Sprintf("plain-%d", number)
		message := amqp091.Publishing{
			Body:        []byte(body),
			MessageId:   body,
			ContentType: "text/plain",
			Headers:     amqp091.Table{"customer-id": "é 7", "count": int32(7), "x-note": "noted"},
		}
		if !must(channel.PublishWithDeferredConfirm("", stream, false, false, message)).Wait() {
			log.Fatal("the broker refuses a message")
		}
	}
	check(connection.Close())
}

// publishAmqp10 sends plain messages, and then each other kind of body.
func publishAmqp10(address, vhost, stream string) {
	background := context.Background()
	options := amqp10.ConnOptions{HostName: "vhost:" + vhost, SASLType: amqp10.SASLTypePlain("guest", "guest")}
	connection := must(amqp10.Dial(background, "amqp://"+address, &options))
	sender := must(must(connection.NewSession(background, nil)).NewSender(background, "/queues/"+stream, nil))
	var messages []*amqp10.Message
	contentType := "text/plain"
	for number := range perCodec {
		body := fmt.Sprintf("plain-%d", number)
		messages = append(messages, &amqp10.Message{
			Data:                  [][]byte{[]byte(body)},
			Properties:            &amqp10.MessageProperties{MessageID: body, ContentType: &contentType},
			ApplicationProperties: map[string]any{"customer-id": "é 7", "count": uint16(7)},
			Annotations:           amqp10.Annotations{"x-note": "noted"},
		})
	}
	values := []any{-1.5, nil, time.UnixMilli(1500), amqp10.UUID{}, []int32{-1, 70000}, []string{"a"}, []byte{255}}
	messages = append(messages,
		&amqp10.Message{Data: [][]byte{[]byte("one"), []byte("two")}},
		&amqp10.Message{Value: "é"},
		&amqp10.Message{Value: map[string]any{"all": values}},
		&amqp10.Message{Sequence: [][]any{{int64(1)}, {true, "b"}}},
	)
	for _, message := range messages {
		check(sender.Send(background, message, nil))
	}
	check(connection.Close())
}
