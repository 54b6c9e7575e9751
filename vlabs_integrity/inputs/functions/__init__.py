Evidence = infer_call_domain = None
