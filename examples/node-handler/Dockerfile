FROM node:22-slim
WORKDIR /app
COPY handler.mjs .
USER 65532:65532
CMD ["node", "handler.mjs"]
