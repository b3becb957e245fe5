"""Serves real models on loopback for the benchmarks: OpenAI's embeddings, and TEI's /predict and /rerank."""

import functools
import hashlib
import json
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

# A second run, and a second backend, cost no model time.
CACHE = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=60)
CACHE.executescript("PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS seen (key BLOB PRIMARY KEY, value TEXT)")


@functools.cache
def load(name: str) -> tuple[Any, Any]:
    kind: Any = AutoModel if name == EMBEDDER else AutoModelForSequenceClassification
    return AutoTokenizer.from_pretrained(name), kind.from_pretrained(name).float().eval()


def infer(name: str, texts: list[str]) -> list[float]:
    """The mean of the tokens' vectors for the embedder, and else the logits."""
    key = hashlib.sha256(json.dumps([name, texts]).encode()).digest()
    if seen := CACHE.execute("SELECT value FROM seen WHERE key = ?", [key]).fetchone():
        return list(json.loads(seen[0]))
    tokenizer, model = load(name)
    tokens = tokenizer(*texts, truncation=True, max_length=256 if name == EMBEDDER else 512, return_tensors="pt")
    with torch.inference_mode():
        output = model(**tokens)[0][0]
    numbers = list((output.mean(0) if name == EMBEDDER else output).tolist())
    CACHE.execute("INSERT INTO seen VALUES (?, ?)", [key, json.dumps(numbers)])
    return numbers


def answer(path: str, body: dict[str, Any]) -> object:
    if path == "/rerank":
        logits = [infer(RERANKER, [body["query"], text])[0] for text in body["texts"]]
        return [{"index": at, "score": score} for at, score in enumerate(torch.tensor(logits).sigmoid().tolist())]
    if path == "/predict":
        labels = load(ENTAILER)[1].config.id2label
        shares = [torch.tensor(infer(ENTAILER, pair)).softmax(0).tolist() for pair in body["inputs"]]
        return [[{"label": labels[at], "score": score} for at, score in enumerate(row)] for row in shares]
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    return {"data": [{"index": at, "embedding": infer(EMBEDDER, [text])} for at, text in enumerate(texts)]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        reply = json.dumps(answer(self.path, json.loads(self.rfile.read(int(self.headers["content-length"])))))
        self.send_response_only(200)
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())


server = HTTPServer(("127.0.0.1", 0), Handler)
print(f"Serving http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
