import onnxruntime


def run(model, *arrays):
    """`model` is a path or the content of a file."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model, options)
    return session.run(None, {each.name: x for each, x in zip(session.get_inputs(), arrays, strict=True)})
