import { Document, isCollection, isPair, visit } from 'yaml';

export function asYaml(config: object): string {
  const document = new Document(config, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Collection(_, node, ancestors) {
      // A limit, a price, or a list of words, reads best on one line.
      const isFlat = node.items.every((item) => !isCollection(isPair(item) ? item.value : item));
      const field = ancestors.at(-2);
      const isPrice = isPair(field) && String(field.key) === 'prices';
      node.flow = (isFlat || isPrice) && ancestors.filter(isCollection).length > 2;
    },
  });
  return document.toString({ lineWidth: 0 });
}
