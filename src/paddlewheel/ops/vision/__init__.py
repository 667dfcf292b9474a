"""Images: decoding, resizing and warping, and the boxes and regions of detectors."""
