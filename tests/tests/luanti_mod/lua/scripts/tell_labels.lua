kit.sleep(0.1)
return kit.labels(kit.HOME)
