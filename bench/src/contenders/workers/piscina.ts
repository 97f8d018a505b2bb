export default (payload: unknown) => payload;
