"""Connecting to Temporal, preparing its namespace, and noticing that it has gone."""

import asyncio
import codecs
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path

import structlog
from google.protobuf.duration_pb2 import Duration
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.namespace.v1 import NamespaceConfig
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest, ListSearchAttributesRequest
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, UpdateNamespaceRequest
from temporalio.client import Client
from temporalio.runtime import (
    LogForwardingConfig,
    LoggingConfig,
    PrometheusConfig,
    Runtime,
    TelemetryConfig,
    TelemetryFilter,
)
from temporalio.service import RPCError, RPCStatusCode, TLSConfig

from homeward.errors import BusyError, InputError
from workers.servers import Servers
from workers.settings import Settings
from workflows.discharge_plan import LANE, STAGE

# The dev server's own default is one day.
EMBEDDED_RETENTION = timedelta(weeks=4)
_TIME_TO_ANSWER = timedelta(seconds=5)
_MOST_SILENCES = 4

log = structlog.get_logger("homeward")


async def connect(settings: Settings, servers: Servers, runtime: Runtime) -> Client:
    key, tls = settings.temporal_api_key, _tls(settings)
    try:
        client = await Client.connect(
            servers.temporal_address,
            namespace=settings.temporal_namespace,
            api_key=key.get_secret_value() if key else None,
            tls=tls,
            runtime=runtime,
        )
        await _register_search_attributes(client)
        if not settings.temporal_address:
            await _keep_histories(client)
    except (RuntimeError, ValueError, RPCError) as error:
        cause = error.status.name if isinstance(error, RPCError) else "no connection"
        raise InputError(
            f"Cannot use the namespace '{settings.temporal_namespace}' of Temporal at "
            f"{servers.temporal_address} ({cause}). Check HOMEWARD_TEMPORAL_ADDRESS, such as host:7233."
        ) from None
    return client


async def answers(client: Client) -> bool:
    try:
        return await client.service_client.check_health(timeout=_TIME_TO_ANSWER)
    except RPCError:
        return False


@asynccontextmanager
async def giving_up_without(client: Client, *, ask_every: float) -> AsyncIterator[None]:
    """The SDK waits for a lost server for ever, which suits a service and not a person at a terminal."""

    async def watch() -> None:
        silences = 0
        while silences < _MOST_SILENCES:
            await asyncio.sleep(ask_every)
            silences = 0 if await answers(client) else silences + 1
        deadline.reschedule(0)

    watcher = asyncio.create_task(watch())
    try:
        async with asyncio.timeout(None) as deadline:
            yield
    except TimeoutError:
        if not deadline.expired():
            raise
        raise BusyError("Temporal stopped answering. Stored work is safe; run this again") from None
    finally:
        watcher.cancel()


def _tls(settings: Settings) -> TLSConfig | bool:
    files = (settings.temporal_ca_file, settings.temporal_cert_file, settings.temporal_key_file)
    if not any(files):
        return settings.temporal_tls or settings.temporal_api_key is not None
    authority, certificate, key = (_read_pem(file) if file else None for file in files)
    return TLSConfig(server_root_ca_cert=authority, client_cert=certificate, client_private_key=key)


def _read_pem(file: Path) -> bytes:
    """The SDK refuses a byte-order mark, and reports any bad file as a failed connection."""
    try:
        content = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None
    if b"-----BEGIN " not in content:
        raise InputError(f"{file}: not a PEM file. Save it as plain UTF-8 text, with its BEGIN line.")
    return content


@cache
def runtime(metrics_address: str | None) -> Runtime:
    """Left alone, the SDK's core writes its own log lines, in colour, to the terminal."""
    forwarding = LogForwardingConfig(logging.getLogger("temporalio.core"), append_log_fields_to_message=False)
    errors_only = TelemetryFilter(core_level="ERROR", other_level="ERROR")
    metrics = PrometheusConfig(metrics_address, durations_as_seconds=True) if metrics_address else None
    try:
        return Runtime(
            telemetry=TelemetryConfig(logging=LoggingConfig(errors_only, forwarding), metrics=metrics)
        )
    except ValueError:
        raise InputError(f"Cannot serve metrics at {metrics_address}. Check HOMEWARD_METRICS_PORT.") from None


async def _register_search_attributes(client: Client) -> None:
    operator, namespace = client.operator_service, client.namespace
    try:
        known = await operator.list_search_attributes(ListSearchAttributesRequest(namespace=namespace))
        if missing := [key.name for key in (LANE, STAGE) if key.name not in known.custom_attributes]:
            keywords = dict.fromkeys(missing, IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD)
            await operator.add_search_attributes(
                AddSearchAttributesRequest(namespace=namespace, search_attributes=keywords)
            )
    except RPCError as error:
        if error.status == RPCStatusCode.PERMISSION_DENIED:
            log.warning(
                "an operator must register these Keyword search attributes", names=[LANE.name, STAGE.name]
            )
        elif error.status != RPCStatusCode.ALREADY_EXISTS:
            raise


async def _keep_histories(client: Client) -> None:
    config = NamespaceConfig(
        workflow_execution_retention_ttl=Duration(seconds=int(EMBEDDED_RETENTION.total_seconds()))
    )
    described = await client.workflow_service.describe_namespace(
        DescribeNamespaceRequest(namespace=client.namespace)
    )
    if described.config.workflow_execution_retention_ttl.ToTimedelta() < EMBEDDED_RETENTION:
        await client.workflow_service.update_namespace(
            UpdateNamespaceRequest(namespace=client.namespace, config=config), retry=True
        )
