package example;

import com.rabbitmq.stream.Consumer;
import com.rabbitmq.stream.ConsumerUpdateListener;
import com.rabbitmq.stream.Environment;
import com.rabbitmq.stream.Message;
import com.rabbitmq.stream.MessageHandler;
import com.rabbitmq.stream.OffsetSpecification;
import com.rabbitmq.stream.Resource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.rabbit.stream.listener.StreamMessageListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Passes what the client reports to the partition that it concerns. */
@Component
class Listener implements StreamMessageListener, ConsumerUpdateListener, Resource.StateListener {
  private final Map<String, Partition> partitions = new ConcurrentHashMap<>();
  private final Environment broker;
  private volatile boolean isStopping;

  Listener(Environment broker) {
    this.broker = broker;
  }

  @Override
  public void onStreamMessage(Message message, MessageHandler.Context context) {
    partition(context.stream(), context.consumer()).take(context.offset(), message);
  }

  @Override
  public void onMessage(org.springframework.amqp.core.Message message) {
    throw new UnsupportedOperationException("a stream's container calls onStreamMessage");
  }

  @Override
  public OffsetSpecification update(ConsumerUpdateListener.Context context) {
    var partition = partition(context.stream(), context.consumer());
    return context.isActive() ? partition.resume() : partition.stepAside();
  }

  /** The client gives up on a stream that is deleted. Kubernetes restarts a program that exits. */
  @Override
  public void handle(Resource.Context context) {
    if (context.currentState() == Resource.State.CLOSED && !isStopping) {
      System.err.println("a subscription has ended");
      Runtime.getRuntime().halt(1);
    }
  }

  /** After a crash, the messages of this long are handled again. */
  @Scheduled(fixedDelay = 1000)
  void store() {
    partitions.values().stream().filter(Partition::isActive).forEach(Partition::store);
  }

  @EventListener(ContextClosedEvent.class)
  void stop() {
    isStopping = true;
    partitions.values().stream().filter(Partition::isActive).forEach(Partition::stepAside);
  }

  private Partition partition(String stream, Consumer consumer) {
    return partitions.computeIfAbsent(stream, key -> new Partition(broker, consumer, stream));
  }
}
