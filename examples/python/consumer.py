"""A consumer to copy. It handles each message at least once, in the order of its partition.

When anything but the handler fails, the program exits, and Kubernetes restarts it.
"""

import asyncio
import os
import signal
import sys
from typing import NoReturn

from rstream import (
    AMQPMessage,
    Consumer,
    ConsumerOffsetSpecification,
    EventContext,
    MessageContext,
    OffsetNotFound,
    OffsetSpecification,
    OffsetType,
    amqp_decoder,
)

# Weir sets the variables that begin with SUPER_STREAM. The others are yours to set.
SUPER_STREAM = os.environ["SUPER_STREAM"]
CONSUMER_NAME = os.environ["SUPER_STREAM_CONSUMER_NAME"]
OWN_PARTITION = os.getenv("SUPER_STREAM_PARTITION")  # None under Balanced

# After a crash, the messages of this many seconds are handled again.
STORE_EVERY = 1
# The client can wait for ever for a broker that is restarting.
SUBSCRIBE_TIMEOUT = 30


async def handle(partition: str, offset: int, message: AMQPMessage) -> None:
    """Your work goes here. It must be safe to repeat. After an exception, it gets the same message again."""
    body = message.body.decode()
    await asyncio.sleep(int(os.getenv("WORK_MILLISECONDS", "0")) / 1000)
    if body == os.getenv("FAIL_ON"):
        raise ValueError(f"cannot handle {body}")
    print("consumed", partition, offset, body, flush=True)


def crash(cause: object) -> NoReturn:
    """The client swallows whatever a callback raises, even SystemExit."""
    print(f"exiting: {cause!r}", file=sys.stderr, flush=True)
    os._exit(1)


class Partition:
    """How far one partition has been handled, and whether it is ours to handle."""

    def __init__(self, consumer: Consumer, stream: str) -> None:
        self.consumer = consumer
        self.stream = stream
        self.lock = asyncio.Lock()
        self.is_active = False
        self.next = 0  # the first offset that is not yet handled

    async def subscribe(self) -> None:
        # The name in the properties is what lets Weir find this subscription at the broker.
        properties = {"name": CONSUMER_NAME}
        if OWN_PARTITION:
            await self.set_active(True)
        else:
            properties |= {"single-active-consumer": "true", "super-stream": SUPER_STREAM}
        await self.consumer.subscribe(
            self.stream,
            self.take,
            offset_specification=ConsumerOffsetSpecification(OffsetType.OFFSET, self.next),
            properties=properties,
            consumer_update_listener=self.set_active,
        )

    async def keep_storing(self) -> None:
        while True:
            await asyncio.sleep(STORE_EVERY)
            async with self.lock:
                await self.store()

    async def take(self, data: bytes, context: MessageContext) -> None:
        """Returns only once the message is handled, or a later one's offset would be stored over it."""
        while not await self.try_to_handle(context.offset, data):
            await asyncio.sleep(1)

    async def try_to_handle(self, offset: int, data: bytes) -> bool:
        async with self.lock:
            try:
                if self.is_active and offset >= self.next:
                    await handle(self.stream, offset, amqp_decoder(data))
                    self.next = offset + 1
            except Exception as error:  # noqa: BLE001 - the client would drop the rest of the chunk
                print(f"{self.stream} at offset {offset}: {error!r}", file=sys.stderr)
            return offset < self.next

    async def set_active(self, is_active: bool, _: EventContext | None = None) -> OffsetSpecification:
        """Resumes after the stored offset, or else at the first message.

        Or steps aside: finishes the message in hand, and stores its offset for whoever comes next.
        """
        async with self.lock:
            try:
                await self.store()
                if is_active:
                    self.next = await self.after_stored()
            except Exception as error:  # noqa: BLE001
                crash(error)
            self.is_active = is_active
            return OffsetSpecification(OffsetType.OFFSET, self.next)

    async def stop(self) -> None:
        """Keeps the lock, so that nothing more is handled."""
        await self.lock.acquire()
        await self.store()

    async def store(self) -> None:
        """Asks until the broker has the offset, as a store is not acknowledged."""
        async with asyncio.timeout(10):
            while self.is_active and await self.after_stored() < self.next:
                await self.consumer.store_offset(self.stream, CONSUMER_NAME, self.next - 1)
                await asyncio.sleep(0.01)

    async def after_stored(self) -> int:
        try:
            return await self.consumer.query_offset(self.stream, CONSUMER_NAME) + 1
        except OffsetNotFound:
            return 0


def connect() -> Consumer:
    return Consumer(
        os.environ["RABBITMQ_HOST"],
        int(os.getenv("RABBITMQ_STREAM_PORT", "5552")),
        username=os.environ["RABBITMQ_USERNAME"],
        password=os.environ["RABBITMQ_PASSWORD"],
        vhost=os.environ["SUPER_STREAM_VHOST"],
        load_balancer_mode=True,  # the names that the broker's nodes advertise may not resolve here
        on_close_handler=crash,
    )


async def read(partitions: list[Partition]) -> None:
    """Adds each partition to the list before it subscribes to it. Exits after any failure."""
    try:
        async with asyncio.timeout(SUBSCRIBE_TIMEOUT):
            # On a shared connection, a partition that waits would keep the others' messages in memory.
            partitions += [Partition(connect(), stream) for stream in await streams()]
            await asyncio.gather(*(partition.subscribe() for partition in partitions))
        await asyncio.gather(*(partition.keep_storing() for partition in partitions))
    except Exception as error:  # noqa: BLE001
        crash(error)
    crash(f"{SUPER_STREAM} has no partitions")


async def streams() -> list[str]:
    if OWN_PARTITION:
        return [OWN_PARTITION]
    async with connect() as locator:
        return await (await locator.default_client).partitions(SUPER_STREAM)


async def main() -> None:
    terminated = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminated.set)
    partitions: list[Partition] = []
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(read(partitions))
        await terminated.wait()
        await asyncio.gather(*(partition.stop() for partition in partitions))
        os._exit(0)


asyncio.run(main())
