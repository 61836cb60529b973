"""Answer the prompts that `ltlkit export --prompts` wrote with a Hugging Face language model.

python examples/language_model.py MODEL PROMPTS.jsonl ANSWERS.jsonl
"""

import json
import sys
from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer

# Starting the reply like this skips the reasoning. To allow it, use "" and many more tokens.
OPENING, MAX_NEW_TOKENS = "Answer:", 32
BATCH_SIZE = 16
CHAT = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}

name, prompts, answers = sys.argv[1:]
records = [json.loads(line) for line in Path(prompts).read_text("utf-8").splitlines()]
tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
model = AutoModelForCausalLM.from_pretrained(name, use_safetensors=True)

with Path(answers).open("w", encoding="utf-8") as file:
    for start in range(0, len(records), BATCH_SIZE):
        batch = records[start : start + BATCH_SIZE]
        chats = [[{"role": "user", "content": record["prompt"]}] for record in batch]
        texts = [text + OPENING for text in tokenizer.apply_chat_template(chats, **CHAT)]
        inputs = tokenizer(texts, return_tensors="pt", padding=True, add_special_tokens=False)
        outputs = model.generate(**inputs, max_new_tokens=MAX_NEW_TOKENS, do_sample=False)
        new_tokens = outputs[:, inputs["input_ids"].shape[1] :]
        replies = tokenizer.batch_decode(new_tokens, skip_special_tokens=True)
        for record, reply in zip(batch, replies, strict=True):
            print(json.dumps(record | {"answer": OPENING + reply}), file=file, flush=True)
