# The preview service. docs/deploying.md says how to run it with Chromium's sandbox.
FROM python:3.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium fonts-dejavu-core fonts-noto-cjk tini \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml setup.py requirements.txt README.md /src/
COPY imgspider /src/imgspider
RUN pip install --no-cache-dir "/src[media]" \
    && rm -rf /src \
    && useradd --uid 10001 --create-home imgspider \
    && install -d -o imgspider /data

USER 10001
ENV IMGSPIDER_OUTPUT=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
# tini collects the processes that Chromium leaves behind.
ENTRYPOINT ["tini", "--", "imgspider"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
