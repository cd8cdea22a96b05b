from unittest.mock import Mock

from opentelemetry.trace import NoOpTracer
from team import instructed

from maa_notebook.integrations.otel import instrument

env, tracer = instructed(), Mock(wraps=NoOpTracer())
instrument(env, Mock(get_tracer=Mock(return_value=tracer)))
env.settle_sync()
assert tracer.start_span.call_count == 2  # the turn and its model call
