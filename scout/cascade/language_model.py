"""Ask a Hugging Face model a multiple-choice question. The only code that imports torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scout.arrays import Floats
from scout.cascade.questions import LETTERS, Question

_LONGEST_PROMPT = 2048


@dataclass(frozen=True, eq=False)
class Response:
    choice: int
    # The gap between the logits of the two likeliest choices.
    margin: float
    # The last layer's state at the position that predicts the answer.
    state: Floats


class LanguageModel:
    """A causal or encoder-decoder model, by its name on the hub or its folder."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise ImportError(
                "Running language models needs torch and transformers. Install them with "
                '`pip install ".[cascade]"` in the project\'s folder. A replay needs neither.'
            ) from None
        self._torch = torch
        self.name = name
        loader: Any = transformers.AutoModelForCausalLM
        try:
            self._has_encoder = transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
            if self._has_encoder:
                loader = transformers.AutoModelForSeq2SeqLM
            self._model = loader.from_pretrained(name).eval()
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"The model “{name}” cannot be loaded. Check its name or folder, and the "
                f"connection to Hugging Face. ({str(error).splitlines()[0]})"
            ) from None
        # The question comes last, so a long passage is cut from its start.
        self._tokenizer.truncation_side = "left"

    def ask(self, question: Question) -> Response:
        prompt, tokens = self._prompt(question)
        longest = min(self._tokenizer.model_max_length, _LONGEST_PROMPT)
        encoded = self._tokenizer(prompt, return_tensors="pt", truncation=True, max_length=longest)
        inputs = {key: encoded[key] for key in ("input_ids", "attention_mask")}
        if self._has_encoder:
            start = self._model.generation_config.decoder_start_token_id
            inputs["decoder_input_ids"] = self._torch.tensor([[start]])
        with self._torch.inference_mode():
            output = self._model(**inputs, output_hidden_states=True, use_cache=False)
        states = output.decoder_hidden_states if self._has_encoder else output.hidden_states
        logits = output.logits[0, -1, tokens].double().numpy()
        runner_up, best = np.sort(logits)[-2:]
        state = states[-1][0, -1].double().numpy()
        return Response(int(logits.argmax()), float(best - runner_up), state)

    def _prompt(self, question: Question) -> tuple[str, list[int]]:
        """The prompt, and the token that stands for each choice."""
        opening = f"{question.passage}\n\n" if question.passage else ""
        opening += f"Question: {question.question}\n"
        words = [self._tokens(choice) for choice in question.choices]
        if len(words) == 2 and len(words[0]) == len(words[1]) == 1 and words[0] != words[1]:
            return f"{opening}Answer {' or '.join(question.choices)}:", words[0] + words[1]
        letters = LETTERS[: len(question.choices)]
        options = "".join(
            f"{a}. {text}\n" for a, text in zip(letters, question.choices, strict=True)
        )
        return f"{opening}{options}Answer:", [self._tokens(letter)[-1] for letter in letters]

    def _tokens(self, text: str) -> list[int]:
        # A causal model continues the prompt, so its answer starts with a space.
        spaced = text if self._has_encoder else f" {text}"
        return list(self._tokenizer(spaced, add_special_tokens=False)["input_ids"])
