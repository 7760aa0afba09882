spring:
  main.keep-alive: true
  rabbitmq:
    host: ${RABBITMQ_HOST}
    username: ${RABBITMQ_USERNAME}
    password: ${RABBITMQ_PASSWORD}
    virtual-host: ${SUPER_STREAM_VHOST}
    stream.host: ${RABBITMQ_HOST}
---
spring:
  config.activate.on-profile: plain | named | unnamed
  rabbitmq.listener.type: stream
  cloud.stream.function.autodetect: false
---
spring:
  config.activate.on-profile: cloud-stream
  cloud.function.definition: orders
  cloud.stream:
    bindings.orders-in-0:
      destination: ${SUPER_STREAM}
      group: invoicing
      consumer.instance-count: 2
    rabbit.bindings.orders-in-0.consumer:
      container-type: stream
      super-stream: true
