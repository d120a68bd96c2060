/** A set of small integers. */
export class BitSet {
  private readonly words: Int32Array;

  constructor(size: number) {
    this.words = new Int32Array(Math.ceil(size / 32));
  }

  has(member: number): boolean {
    return (this.words[member >>> 5] & (1 << member)) !== 0;
  }

  add(member: number): void {
    this.words[member >>> 5] |= 1 << member;
  }

  delete(member: number): void {
    this.words[member >>> 5] &= ~(1 << member);
  }

  clear(): void {
    this.words.fill(0);
  }

  /** Adds the members of a set of the same size, and says whether any was new. */
  addAll(other: BitSet): boolean {
    const { words } = this;
    let added = 0;
    for (let index = 0; index < words.length; index++) {
      added |= other.words[index] & ~words[index];
      words[index] |= other.words[index];
    }
    return added !== 0;
  }

  members(): number[] {
    const members: number[] = [];
    this.words.forEach((word, index) => {
      for (let rest = word; rest !== 0; rest &= rest - 1) {
        members.push(32 * index + 31 - Math.clz32(rest & -rest));
      }
    });
    return members;
  }
}
