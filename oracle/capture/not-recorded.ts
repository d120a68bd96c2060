/** Why a launch is left out of a capture. The program goes on, and the summary gives the reason. */
export class NotRecorded extends Error {}
