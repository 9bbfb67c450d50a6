fn main() {
    let seed = std::env::args().nth(1).unwrap().parse().unwrap();
    print!("{}", aego_generator::Program::generate(seed).source());
}
