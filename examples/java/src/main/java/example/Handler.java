package example;

import com.rabbitmq.stream.Message;
import java.nio.charset.StandardCharsets;

/** Your work goes here. */
final class Handler {
  private static final long WORK_MILLISECONDS =
      Long.parseLong(System.getenv().getOrDefault("WORK_MILLISECONDS", "0"));

  private Handler() {}

  /** Must be safe to repeat. After an exception, it gets the same message again. */
  static void handle(String partition, long offset, Message message) throws InterruptedException {
    var body = new String(message.getBodyAsBinary(), StandardCharsets.UTF_8);
    Thread.sleep(WORK_MILLISECONDS);
    if (body.equals(System.getenv("FAIL_ON"))) {
      throw new IllegalArgumentException("cannot handle " + body);
    }
    System.out.println("consumed " + partition + " " + offset + " " + body);
  }
}
