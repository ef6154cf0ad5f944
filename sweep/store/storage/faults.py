"""Errors of storage, with messages that give the remedy and never quote a server or a credential."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sweep.errors import InputError

CHECKSUM_MISMATCH = "Stored and computed checksum do not match"
"""The start of Zarr's message for a damaged chunk, for which it has no exception class."""
REMOTE_FAULTS = {
    "NoSuchBucket": "its bucket does not exist. Create the bucket, or correct its name",
    "NoCredentialsError": "no credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
    "PartialCredentialsError": "half a key was found. Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    "ProfileNotFound": "the profile was not found. Check AWS_PROFILE",
    "ParamValidationError": "its bucket's name is not valid. Write s3://BUCKET/PREFIX",
    **dict.fromkeys(
        (
            "EndpointConnectionError",
            "ConnectTimeoutError",
            "ReadTimeoutError",
            "ConnectionClosedError",
            "HTTPClientError",
        ),
        "the endpoint cannot be reached. Check AWS_ENDPOINT_URL and the network",
    ),
    **dict.fromkeys(
        ("403", "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken"),
        "access was denied. Check the credentials, and that they may list, read, write and delete there",
    ),
}
"""The cause and the remedy for each S3 error code or botocore exception."""


class StoreError(InputError):
    """A store cannot be read or written."""


class DiskFullError(StoreError):
    """No space or quota is left."""


class DamagedChunkError(StoreError):
    """A chunk fails its checksum."""


class MissingChunkError(DamagedChunkError):
    """A chunk was written, and is gone."""


@contextmanager
def explained(store: object = None) -> Iterator[None]:
    """Turn the errors of storage that are raised inside the block into StoreErrors that name `store`.

    Without a `store`, an OSError is left as it is, since any other file could have caused it.
    """
    name = store or "the store"
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if code := remote_code(error):
            fault = REMOTE_FAULTS.get(code, f"the request failed with {code}. Check the AWS_ settings, and try again")
            raise StoreError(f"Cannot use {name}: {fault}.") from None
        if isinstance(error, ValueError) and str(error).startswith("Invalid endpoint"):
            raise StoreError(f"Cannot use {name}: AWS_ENDPOINT_URL is not a URL. Write https://HOST:PORT.") from None
        if isinstance(error, ValueError) and str(error).startswith(CHECKSUM_MISMATCH):
            raise DamagedChunkError(
                f"A chunk of {name} is damaged. Run `sweep status --verify` on it, and then the sweep again."
            ) from None
        if store is None or not isinstance(error, OSError):
            raise
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError(
                f"Cannot write {name}: {error.strerror}. Finished cells are kept: make room, and run it again."
            ) from None
        reason = error.strerror or type(error).__name__
        raise StoreError(f"Cannot use {name}: {reason}. Check the path and its permissions.") from None


def remote_code(error: BaseException | None) -> str | None:
    """Return the S3 error code, or the name of botocore's exception, that caused an error. None if neither did."""
    # If botocore has not been imported it has raised nothing, and importing it is slow.
    botocore = sys.modules.get("botocore.exceptions")
    while botocore and error:
        if isinstance(error, botocore.ClientError):
            return str(error.response.get("Error", {}).get("Code"))
        if isinstance(error, botocore.BotoCoreError):
            return type(error).__name__
        error = error.__cause__
    return None
