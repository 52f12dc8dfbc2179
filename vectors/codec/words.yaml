version: 1
role: codec
cases:
  - name: word/layout
    purpose: Buttons, angle, strength and aim fill the word from the low byte up.
    rules: [codec.word.layout]
    steps:
      - pack_word: {fields: {buttons: 1, angle: 2, strength: 3, aim: 4}}
        expect: {word: 0x04030201}
      - unpack_word: {word: 0x04030201}
        expect: {fields: {buttons: 1, angle: 2, strength: 3, aim: 4}}

  - name: word/each-field
    purpose: Each field has all 8 of its bits, and spills into no other.
    rules: [codec.word.layout]
    steps:
      - pack_word: {fields: {buttons: 255, angle: 0, strength: 0, aim: 0}}
        expect: {word: 0x000000ff}
      - pack_word: {fields: {buttons: 0, angle: 255, strength: 0, aim: 0}}
        expect: {word: 0x0000ff00}
      - pack_word: {fields: {buttons: 0, angle: 0, strength: 255, aim: 0}}
        expect: {word: 0x00ff0000}
      - pack_word: {fields: {buttons: 0, angle: 0, strength: 0, aim: 255}}
        expect: {word: 0xff000000}
      - unpack_word: {word: 0x000000ff}
        expect: {fields: {buttons: 255, angle: 0, strength: 0, aim: 0}}
      - unpack_word: {word: 0x0000ff00}
        expect: {fields: {buttons: 0, angle: 255, strength: 0, aim: 0}}
      - unpack_word: {word: 0x00ff0000}
        expect: {fields: {buttons: 0, angle: 0, strength: 255, aim: 0}}
      - unpack_word: {word: 0xff000000}
        expect: {fields: {buttons: 0, angle: 0, strength: 0, aim: 255}}

  - name: word/unsigned
    purpose: Words and their fields are unsigned, from zero to all ones.
    rules: [codec.word.layout]
    steps:
      - pack_word: {fields: {buttons: 0, angle: 0, strength: 0, aim: 0}}
        expect: {word: 0}
      - unpack_word: {word: 0}
        expect: {fields: {buttons: 0, angle: 0, strength: 0, aim: 0}}
      - pack_word: {fields: {buttons: 255, angle: 255, strength: 255, aim: 127}}
        expect: {word: 0x7fffffff}
      - pack_word: {fields: {buttons: 0, angle: 0, strength: 0, aim: 128}}
        expect: {word: 0x80000000}
      - unpack_word: {word: 0x80808080}
        expect: {fields: {buttons: 128, angle: 128, strength: 128, aim: 128}}
      - pack_word: {fields: {buttons: 255, angle: 255, strength: 255, aim: 255}}
        expect: {word: 0xffffffff}
      - unpack_word: {word: 0xffffffff}
        expect: {fields: {buttons: 255, angle: 255, strength: 255, aim: 255}}
