package example;

import com.rabbitmq.stream.Consumer;
import com.rabbitmq.stream.Environment;
import com.rabbitmq.stream.Message;
import com.rabbitmq.stream.NoOffsetException;
import com.rabbitmq.stream.OffsetSpecification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How far one partition has been handled, and whether it is ours to handle. */
final class Partition {
  static final String CONSUMER_NAME = System.getenv("SUPER_STREAM_CONSUMER_NAME");

  /** The pod's partition under PerPartition, and null under Balanced. */
  static final String OWN = System.getenv("SUPER_STREAM_PARTITION");

  private static final Logger LOG = LoggerFactory.getLogger(Partition.class);

  private final Environment broker;
  private final Consumer consumer;
  private final String stream;
  private final Object handling = new Object();
  private volatile boolean isActive = OWN != null;

  /** The first offset that is not yet handled. */
  private volatile long next;

  Partition(Environment broker, Consumer consumer, String stream) {
    this.broker = broker;
    this.consumer = consumer;
    this.stream = stream;
  }

  boolean isActive() {
    return isActive;
  }

  /** Returns only once the message is handled, or a later one's offset would be stored over it. */
  void take(long offset, Message message) {
    while (!tryToHandle(offset, message)) {
      pause(1000);
    }
  }

  private boolean tryToHandle(long offset, Message message) {
    synchronized (handling) {
      try {
        if (isActive && offset >= next) {
          Handler.handle(stream, offset, message);
          next = offset + 1;
        }
      } catch (Throwable failure) {
        // The client would drop the rest of the chunk, and read on.
        LOG.error("{} at offset {}: {}", stream, offset, failure.toString());
      }
      return offset < next;
    }
  }

  /** Starts after the stored offset, or else at the first message. */
  OffsetSpecification resume() {
    // The client cannot ask while it reconnects. After an exception it would skip the backlog.
    for (int attempt = 0; attempt < 40; attempt++) {
      try {
        synchronized (handling) {
          next = Math.max(next, afterStored());
          isActive = true;
          return OffsetSpecification.offset(next);
        }
      } catch (RuntimeException failure) {
        LOG.warn("cannot resume {}: {}", stream, failure.toString());
        pause(500);
      }
    }
    Runtime.getRuntime().halt(1);
    return null;
  }

  /** Finishes the message in hand, and stores its offset for whoever comes next. */
  OffsetSpecification stepAside() {
    isActive = false;
    synchronized (handling) {
      store();
      return OffsetSpecification.offset(next);
    }
  }

  /** The broker does not acknowledge a store, so this asks for it. */
  synchronized void store() {
    long last = next - 1;
    if (afterStored() <= last) {
      consumer.store(last);
      if (afterStored() <= last) {
        // A consumer never sends the same offset twice. This is slower, but does.
        broker.storeOffset(CONSUMER_NAME, stream, last);
      }
    }
  }

  private long afterStored() {
    try {
      return consumer.storedOffset() + 1;
    } catch (NoOffsetException none) {
      return 0;
    }
  }

  private static void pause(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException interrupted) {
      LOG.debug("the connection has closed, and the message in hand is still to be handled");
    }
  }
}
