core.register_node("gone:brick", {})
