repo:
  namespace: halyard
