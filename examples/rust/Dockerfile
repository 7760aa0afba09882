FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release

FROM debian:bookworm-slim
COPY --from=build /src/target/release/example-consumer /src/target/release/example-producer \
  /src/target/release/example-handler /usr/local/bin/
USER 65532:65532
CMD ["example-consumer"]
