"""client.py MODE HOST PORT VHOST STREAM: `publish` what rstream can, or read two dead letters with `rstream` or `pika`."""

import asyncio
import itertools
import sys
from collections.abc import Mapping

import pika
from rstream import (
    AMQPMessage,
    CompressionType,
    ConfirmationStatus,
    Consumer,
    MessageContext,
    Producer,
    Properties,
    amqp_decoder,
)

LETTERS = 2


def message(body: str) -> AMQPMessage:
    return AMQPMessage(
        body=body.encode(),
        properties=Properties(message_id=body, content_type="text/plain"),
        application_properties={"customer-id": "é 7", "count": 7},
        message_annotations={"x-note": "noted"},
    )


async def publish(host: str, port: str, vhost: str, stream: str) -> None:
    confirmed: asyncio.Queue[bool] = asyncio.Queue()

    async def on_confirm(status: ConfirmationStatus) -> None:
        await confirmed.put(status.is_confirmed)

    async with Producer(host, int(port), vhost=vhost, username="guest", password="guest") as producer:
        for number in range(20):
            await producer.send_wait(stream, message(f"plain-{number}"))
        for name, codec in (("none", CompressionType.No), ("gzip", CompressionType.Gzip)):
            batch = [message(f"{name}-{number}") for number in range(20)]
            await producer.send_sub_entry(stream, batch, compression_type=codec, on_publish_confirm=on_confirm)
            if not await confirmed.get():
                sys.exit("the broker refuses a batch")
        await producer.send_wait(stream, b"\xffno AMQP")


def show(body: bytes, annotations: Mapping[str | bytes, object]) -> None:
    def text(value: object) -> str:
        return value.decode() if isinstance(value, bytes) else str(value)

    found = {text(name): value for name, value in annotations.items()}
    print(body, *(text(found.get(name)) for name in ("x-weir-partition", "x-weir-offset", "x-weir-reason", "x-note")))


async def read_with_rstream(host: str, port: str, vhost: str, stream: str) -> None:
    letters: asyncio.Queue[AMQPMessage] = asyncio.Queue()

    async def on_message(letter: AMQPMessage, _: MessageContext) -> None:
        await letters.put(letter)

    async with Consumer(host, int(port), vhost=vhost, username="guest", password="guest") as consumer:
        await consumer.subscribe(stream, on_message, decoder=amqp_decoder)
        for _ in range(LETTERS):
            letter = await asyncio.wait_for(letters.get(), 60)
            show(letter.body, letter.message_annotations)


async def read_with_pika(host: str, port: str, vhost: str, stream: str) -> None:
    with pika.BlockingConnection(pika.ConnectionParameters(host, int(port), vhost)) as connection:
        channel = connection.channel()
        channel.basic_qos(prefetch_count=LETTERS)
        letters = channel.consume(stream, arguments={"x-stream-offset": "first"}, inactivity_timeout=60)
        for _, properties, body in itertools.islice(letters, LETTERS):
            show(body, properties.headers)


MODES = {"publish": publish, "rstream": read_with_rstream, "pika": read_with_pika}
asyncio.run(MODES[sys.argv[1]](*sys.argv[2:]))
