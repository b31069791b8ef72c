repo:
  namespace: tarry
  api: v2.0
