/// Heapsort: unlike the standard sorts it needs no stack to speak of, and little flash.
pub(crate) fn sort_by_key<T>(items: &mut [T], key: impl Fn(&T) -> u32) {
    if items.is_sorted_by_key(&key) {
        return;
    }
    let sink = |heap: &mut [T], mut parent: usize| {
        while let Some(left) = heap.get(2 * parent + 1) {
            let right_is_greater =
                heap.get(2 * parent + 2).is_some_and(|right| key(left) < key(right));
            let child = 2 * parent + 1 + usize::from(right_is_greater);
            if key(&heap[child]) <= key(&heap[parent]) {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    };
    (0..items.len() / 2).rev().for_each(|parent| sink(items, parent));
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sink(&mut items[..end], 0);
    }
}
