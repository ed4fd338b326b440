"""Making episodes of OpenTelemetry traces.

`otlp` decodes a request, and `conventions` keeps what each span says about the run. A trace's spans
are stored, redacted, and its episodes are made again from all of them whenever more arrive. So the
order and the pieces in which they come make no difference.
"""
