FROM python:3.11-slim
WORKDIR /app
COPY handler.py .
USER 65532:65532
CMD ["python", "handler.py"]
