apiVersion: 1
providers:
  - name: Ringside
    type: file
    allowUiUpdates: false
    options:
      path: /ringside/dashboards
