FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package weir-webhook --package weir-controller --package weir-sidecar

FROM debian:bookworm-slim
# For brokers whose certificates come from a public CA.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/target/release/weir-webhook /src/target/release/weir-controller \
  /src/target/release/weir-sidecar /usr/local/bin/
USER 65532:65532
CMD ["weir-controller"]
