FROM maven:3-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn --batch-mode package

FROM eclipse-temurin:17-jre
COPY --from=build /src/target/consumer.jar /
USER 65532:65532
CMD ["java", "-jar", "/consumer.jar"]
