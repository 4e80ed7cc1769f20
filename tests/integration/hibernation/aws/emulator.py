"""Runs moto on a loopback port, checking signatures and policies, and calls it for the tests.

Each line of input is `[service, operation, arguments]`; each line of output is the reply.
"""

import functools
import json
import logging
import os
import sys
from typing import Any

# These three calls make the administrator. All later ones are checked.
os.environ["INITIAL_NO_AUTH_ACTION_COUNT"] = "3"
os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull

import boto3
from moto.server import ThreadedMotoServer

PORT = int(sys.argv[1])


@functools.cache
def client(service: str, key_id: str, secret: str) -> Any:
    return boto3.client(
        service,
        region_name="eu-west-1",
        endpoint_url=f"http://127.0.0.1:{PORT}",
        aws_access_key_id=key_id,
        aws_secret_access_key=secret,
    )


def main() -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    ThreadedMotoServer("127.0.0.1", PORT, verbose=False).start()
    iam = client("iam", "unchecked", "unchecked")
    everything = {"Effect": "Allow", "Action": "*", "Resource": "*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [everything]})
    iam.create_user(UserName="admin")
    iam.put_user_policy(UserName="admin", PolicyName="all", PolicyDocument=policy)
    key = iam.create_access_key(UserName="admin")["AccessKey"]
    for line in sys.stdin:
        service, operation, arguments = json.loads(line)
        admin = client(service, key["AccessKeyId"], key["SecretAccessKey"])
        try:
            reply = getattr(admin, operation)(**arguments)
        except Exception as error:
            reply = {"Failure": repr(error)}
        print(json.dumps(reply, default=str), flush=True)


main()
