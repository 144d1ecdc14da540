coroutine.yield()
return kit.command("season")
