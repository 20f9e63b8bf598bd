# For machines where the sandbox does not run, such as macOS and Windows. See docs/sandbox.md.
FROM python:3.12-slim

# OpenCascade's Python bindings link to these, even with no display.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgl1 libx11-6 libexpat1 \
    && rm -rf /var/lib/apt/lists/*

ARG EXTRAS=cad,models,parquet
COPY . /tmp/source
RUN pip install --no-cache-dir -c /tmp/source/constraints.txt "/tmp/source[$EXTRAS]" && rm -rf /tmp/source

RUN useradd --create-home assay
USER assay
WORKDIR /home/assay
CMD ["assay", "doctor"]
