export { type CallOptions, Client, type ClientOptions } from "./client.js";
export { CardhallError, type ErrorReason, type ErrorStatus } from "./errors.js";
export * from "./gen/cardhall/v1/event_pb.js";
export * from "./gen/cardhall/v1/game_pb.js";
export * from "./gen/cardhall/v1/gridlock_pb.js";
export * from "./gen/cardhall/v1/service_pb.js";
export * from "./gen/cardhall/v1/shift_pb.js";
export { gridlock, shift } from "./moves.js";
