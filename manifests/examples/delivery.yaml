# The program is an HTTP server. Sixteen customers are handled at a time, and each customer's messages in order.
# The Secret stream-login has streamUri, username and password.
apiVersion: weir.dev/v1alpha1
kind: SuperStreamConsumer
metadata: {name: notifications}
spec:
  superStreamReference: {name: orders}
  delivery:
    port: 8080
    connectionSecret: {name: stream-login}
    key: {json: /customer/id}
    concurrency: 16
  consumerPodSpec:
    default:
      containers:
        - name: app
          image: localhost/weir-example:dev
          command: [example-handler]
