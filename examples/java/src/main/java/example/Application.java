package example;

import com.rabbitmq.stream.Address;
import com.rabbitmq.stream.Environment;
import com.rabbitmq.stream.OffsetSpecification;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.rabbitmq.autoconfigure.EnvironmentBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.rabbit.stream.listener.StreamListenerContainer;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A consumer to copy. It handles each message at least once, in the order of its partition. */
@SpringBootApplication
@EnableScheduling
public class Application {
  /** Runs until SIGTERM. After a broker's restart, the client subscribes again by itself. */
  public static void main(String[] arguments) {
    SpringApplication.run(Application.class, arguments);
  }

  @Bean
  EnvironmentBuilderCustomizer connections(
      @Value("${spring.rabbitmq.stream.host}") String host,
      @Value("${spring.rabbitmq.stream.port}") int port) {
    // The names that the broker's nodes advertise may not resolve here. And partitions that share a
    // connection share a thread, so one that waits would hold up the rest.
    return builder ->
        builder.addressResolver(node -> new Address(host, port)).maxConsumersByConnection(1);
  }

  @Bean
  StreamListenerContainer container(Environment broker, Listener listener) {
    var container = new StreamListenerContainer(broker);
    if (Partition.OWN == null) {
      container.superStream(System.getenv("SUPER_STREAM"), Partition.CONSUMER_NAME);
    } else {
      container.setQueueNames(Partition.OWN);
    }
    container.setupMessageListener(listener);
    container.setConsumerCustomizer(
        (id, builder) ->
            builder
                .name(Partition.CONSUMER_NAME)
                .offset(OffsetSpecification.first())
                .consumerUpdateListener(listener)
                .listeners(listener)
                .manualTrackingStrategy()
                // The check stores 0 where there is no offset, and so skips the first message.
                .checkInterval(Duration.ZERO));
    return container;
  }
}
