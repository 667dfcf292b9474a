"""Answer a question with SmolLM2-135M-Instruct, through PaddleNLP.

docs/language-models.md says what to install. The first run downloads the published weights (270 MB) from
Hugging Face, and converts them to Paddle's layout.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download
from paddlenlp.generation import TextStreamer
from paddlenlp.transformers import GPTTokenizer, LlamaForCausalLM
from paddlenlp.utils.log import logger

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def fetch(folder: Path) -> None:
    """Put the converted model in `folder`, which appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        published, converted = f"{scratch}/published", f"{scratch}/converted"
        snapshot_download(MODEL, local_dir=published, allow_patterns=["*.json", "*.txt", "model.safetensors"])
        model = LlamaForCausalLM.from_pretrained(published, convert_from_torch=True, dtype="bfloat16")
        model.save_pretrained(converted, safe_serialization=True)
        GPTTokenizer.from_pretrained(published).save_pretrained(converted)
        shutil.move(converted, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", default="What is a paddle wheel?")
    parser.add_argument("--tokens", type=int, default=64, help="the longest answer")
    parser.add_argument("--dtype", choices=("float32", "bfloat16", "float16"), default="float32")
    parser.add_argument("--folder", type=Path, default=Path.home() / ".cache/paddlewheel-examples/smollm2")
    options = parser.parse_args()

    logger.set_level("ERROR")
    if not options.folder.exists():
        fetch(options.folder)
    tokenizer = GPTTokenizer.from_pretrained(str(options.folder))
    model = LlamaForCausalLM.from_pretrained(str(options.folder), dtype=options.dtype, low_cpu_mem_usage=True)
    model.eval()
    prompt = tokenizer(CHAT.format(options.question), return_tensors="pd", return_attention_mask=True)
    model.generate(
        prompt["input_ids"],
        attention_mask=prompt["attention_mask"],
        max_new_tokens=options.tokens,
        decode_strategy="greedy_search",
        streamer=TextStreamer(tokenizer, skip_special_tokens=True),
    )


if __name__ == "__main__":
    main()
