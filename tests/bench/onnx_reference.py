"""Embeds the texts on standard input with onnxruntime, in 32-bit floats on one thread, and times each."""

import json
import sys
import time

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), options)
tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")

for line in sys.stdin:
    tokens = tokenizer(json.loads(line), truncation=True, max_length=256, return_tensors="np")
    start = time.perf_counter()
    mean = session.run(None, dict(tokens))[0][0].mean(0)
    seconds = time.perf_counter() - start
    print(json.dumps({"vector": (mean / np.linalg.norm(mean)).tolist(), "seconds": seconds}), flush=True)
