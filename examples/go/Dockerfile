FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o consumer .

FROM scratch
COPY --from=build /src/consumer /
USER 65532:65532
CMD ["/consumer"]
