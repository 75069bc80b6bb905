# The LGTM image's settings. It promotes more attributes, but none that a lab sets.
otlp:
  keep_identifying_resource_attributes: true
  promote_resource_attributes:
    - container.name
    - host.name
    - service.instance.id
    - service.name
    - service.namespace
    - service.version

storage:
  tsdb:
    out_of_order_time_window: 10m
