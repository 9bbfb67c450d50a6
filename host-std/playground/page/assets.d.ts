declare module "*.aes" {
  const text: string;
  export default text;
}
