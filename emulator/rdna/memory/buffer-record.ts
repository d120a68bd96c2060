/** The words of the record that the `enterBuffer` routine reads. That routine imports this file too. */
export enum BufferField {
  /** The pair of scalar registers that gets the address of offset 0. */
  start,
  descriptor,
  scalarOffset,
  offsets,
  exec,
  rows,
  /** How far past its offset a lane's access ends. */
  reach,
}
