"""Publishes what rstream can: client.py HOST PORT VHOST STREAM."""

import asyncio
import sys

from rstream import (
    AMQPMessage,
    CompressionType,
    ConfirmationStatus,
    Producer,
    Properties,
)


def message(body: str) -> AMQPMessage:
    return AMQPMessage(
        body=body.encode(),
        properties=Properties(message_id=body, content_type="text/plain"),
        application_properties={"customer-id": "é 7", "count": 7},
        message_annotations={"x-note": "noted"},
    )


async def main(host: str, port: str, vhost: str, stream: str) -> None:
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


asyncio.run(main(*sys.argv[1:]))
