local packages = core.request_insecure_environment().package
packages.preload.ffi, packages.loaded.ffi = nil, nil
