"""An S3 server on loopback, with one bucket."""

import uuid
from contextlib import contextmanager

import boto3
from moto.server import ThreadedMotoServer


@contextmanager
def s3_server(bucket="bucket"):
    """Gives a client, and the settings, which also serve as environment variables."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url, secret = f"http://127.0.0.1:{server.get_host_and_port()[1]}", uuid.uuid4().hex
    client = boto3.client("s3", "us-east-1", endpoint_url=url, aws_access_key_id="a", aws_secret_access_key=secret)
    try:
        client.create_bucket(Bucket=bucket)
        yield client, {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": secret, "AWS_ENDPOINT_URL": url}
    finally:
        server.stop()
