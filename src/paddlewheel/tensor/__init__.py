"""The eager tensor: storage, views, dispatch, the autodiff tape and mixed precision."""
