# yaml-language-server: $schema=spec.schema.json
# type: json lets content be text, a list of parts or null. The calls load as ragged tensors, with a row for each message.
name: tool_chats
description: Conversations with tool calls, for fine-tuning
input:
  paths: ../examples/data/chat/*.jsonl
features:
  messages:
    sequence_rank: 1
    features:
      role: {type: class_label, names: [system, user, assistant, tool]}
      content: {type: json, default: null} # text, a list of parts, or null
      tool_call_id: {dtype: string, default: ""}
      tool_calls:
        sequence_rank: 1
        default: []
        features:
          id: string
          name: {dtype: string, from: [function, name]}
          arguments: {type: json, from: [function, arguments]}
