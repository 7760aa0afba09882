apiVersion: v2
name: weir
description: An admission webhook and a controller for RabbitMQ super streams and the pods that consume them
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
